"""Images and video clips to a feature matrix. Each kind needs its optional extra."""
