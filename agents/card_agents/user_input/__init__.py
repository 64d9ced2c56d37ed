"""What a user gives us: typed values, text files, the names of their code, and their trust."""
