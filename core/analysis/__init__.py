"""Ways of looking at the findings, for pages and the report: classes, groups, copies, votes, the map."""
