"""A file for each verb: its public function, the checks on its arguments, and its job."""
