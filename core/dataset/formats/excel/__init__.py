"""Excel workbooks: reading a sheet, and writing a copy with other labels and fewer rows."""
