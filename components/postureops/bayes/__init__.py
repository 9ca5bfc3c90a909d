"""What both models are made of: variational layers, KL terms and the training loop."""
