"""One small reader a format. Each turns a path into a `Table`."""
