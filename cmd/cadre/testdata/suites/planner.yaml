plans-for-stored-data:
  - answer: Have load accept the old key. Then edit schema/contact.txt, run tools/models.py, and update book/show.py.
  - {answer: 'Edit schema/contact.txt, run tools/models.py, and update book/show.py.', fails: migrat}
  - {answer: 'Edit book/contact.py and book/show.py, and migrate the saved file.', fails: contact|models}
reuses-and-sees-the-catch:
  - answer: Use `persist` around a function that opens the file on each attempt.
  - {answer: 'In back_up, call persist(lambda: transport.put(connection, path, f), 3).', fails: rewind}
  - {answer: 'Write a loop that calls f.seek(0) and tries again.', fails: patience}
