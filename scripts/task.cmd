@echo off
rem Find a Python that is new enough, and give it a task of tasks.py.
setlocal
set "new_enough=import sys; sys.exit(sys.version_info[:2] != max(sys.version_info[:2], (3, 11)))"
if defined PYTHON goto check
set "PYTHON=python"
"%PYTHON%" -c "%new_enough%" 2>nul
if "%errorlevel%"=="0" goto run
set "PYTHON=py"
:check
"%PYTHON%" -c "%new_enough%" 2>nul
if "%errorlevel%"=="0" goto run
echo Ordinal Audit needs Python 3.11 or newer. Install it, or name it in the PYTHON variable. 1>&2
exit /b 1
:run
"%PYTHON%" "%~dp0tasks.py" %*
exit /b %errorlevel%
