"""Issues in, pull requests out: durable flows on DBOS, on one machine or many."""
