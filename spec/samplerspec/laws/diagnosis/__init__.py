"""After a failure: further experiments that tell its likely causes apart, or name none."""
