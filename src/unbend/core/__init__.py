"""Types, validation, errors, progress, the kernel decorator and threads."""
