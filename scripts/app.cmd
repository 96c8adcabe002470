@rem Set up whatever is missing, then open the app. Arguments go to `ordinal-audit app`.
@"%~dp0task.cmd" app %*
