"""From a label file and images to a data set: tables, the scale, votes, images and their copies."""
