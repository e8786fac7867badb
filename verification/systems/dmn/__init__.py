"""DMN models, evaluated over whole columns. Nothing in a file is ever run as code."""
