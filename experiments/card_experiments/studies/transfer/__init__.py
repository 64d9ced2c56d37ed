"""Does a model's profile predict how it does on tasks that are not ours?"""
