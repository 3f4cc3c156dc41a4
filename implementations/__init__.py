"""The backend interface, the tables that backends read, and one folder a backend."""
