"""Times the product through its command line, API and browser, with the peer in the same run."""
