@rem Set up whatever is missing, then run every check. Arguments go to pytest.
@"%~dp0task.cmd" test %*
