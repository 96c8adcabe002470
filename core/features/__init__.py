"""Images to vectors: devices, pretrained backbones and the feature cache."""
