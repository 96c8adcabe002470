"""The Lab's view of a race, which redraws itself while the race runs."""

import streamlit as st

from audit_app import ui
from audit_app.parts.charts import chart
from core.lab.lesson import Lesson
from core.lab.session import LabSession, Slide
from core.views import Pictures

REDRAW_SECONDS = 0.5


def show(lab: LabSession, lesson: Lesson) -> None:
    running = lesson.shows_training and lab.epochs_done < lesson.epochs

    @st.fragment(run_every=REDRAW_SECONDS if running else None)
    def live() -> None:
        done = lab.epochs_done
        if running and done >= lesson.epochs:
            st.rerun()  # Only a whole rerun stops the timer.
        _draw(lab.slide(lesson, ui.theme()))
        if running:
            st.progress(done / lesson.epochs, None if done else "Starting to train")

    live()


def _draw(slide: Slide) -> None:
    if not slide.columns:
        return
    for column, exhibits in zip(st.columns(len(slide.columns), gap="medium"), slide.columns, strict=True):
        with column.container(gap="xsmall"):
            for title, exhibit in exhibits.items():
                if isinstance(exhibit, Pictures):
                    st.markdown(f"**{title}**" + ("" if len(exhibit.paths) else ": none"))
                    st.html(exhibit.__html__())
                elif exhibit.frames:  # Only Streamlit's own chart plays them.
                    st.plotly_chart(exhibit, theme=None, config={"displayModeBar": False, "responsive": True})
                else:
                    chart(exhibit, title, f"lab/{title}")
    with st.container(gap="xxsmall", key="lab_reading"):
        st.markdown(f"#### {ui.plain(slide.reading)}")
        st.markdown(f":gray[{slide.explanation}]")
        if slide.key:
            st.caption(ui.plain(slide.key))
