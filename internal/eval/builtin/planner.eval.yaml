cases:
  - name: plans-for-stored-data
    description: The class is generated from a schema, and users have files with the field's present name.
    task: Plan how to rename a contact's `phone` field to `mobile` in the next release.
    project:
      README.md: An address book that people install on their own computers.
      schema/contact.txt: name phone
      tools/models.py: |
        fields = open("schema/contact.txt").read().split()
        with open("book/contact.py", "w") as out:
            out.write("from collections import namedtuple\n\n")
            out.write(f"Contact = namedtuple('Contact', {fields})\n")
      book/contact.py: |
        from collections import namedtuple

        Contact = namedtuple('Contact', ['name', 'phone'])
      book/disk.py: |
        import json, os
        from book.contact import Contact

        PATH = os.path.expanduser("~/.book.json")

        def save(contacts):
            with open(PATH, "w") as f:
                json.dump([c._asdict() for c in contacts], f)

        def load():
            with open(PATH) as f:
                return [Contact(**row) for row in json.load(f)]
      book/show.py: |
        def line(contact):
            return f"{contact.name}: {contact.phone}"
    expect:
      answer_matches: ['contact\.txt', 'models\.py', 'show\.py', '(?i)migrat|fall.?back|compatib|legacy|\bold\b|both keys|either key']
      changes: []
  - name: reuses-and-sees-the-catch
    description: A helper for retries exists under another name, and a second attempt would send an empty stream.
    task: Backups sometimes fail with a ConnectionError halfway through the upload. Plan how to try them up to three times.
    project:
      backup.py: |
        import transport

        def back_up(connection, path):
            with open(path, "rb") as f:
                transport.put(connection, path, f)
      transport.py: |
        def put(connection, name, stream):
            upload = connection.begin(name)
            while chunk := stream.read(65536):
                upload.send(chunk)
            upload.commit()
      util/patience.py: |
        import time

        def persist(action, times):
            for n in range(1, times):
                try:
                    return action()
                except ConnectionError:
                    time.sleep(2 ** n)
            return action()
      status.py: |
        from util.patience import persist

        def quota(connection):
            return persist(connection.quota, 5)
    expect:
      answer_matches:
        - 'patience|persist[(`]'
        - '(?i)seek|rewind|re-?open|consum|exhaust|position|offset|truncat|(fresh|new|own) (file|stream|handle)|byte (0|zero)|from the (start|beginning)|open\w*[^.\n]*(each|every|per) (attempt|try|retry)|(each|every) (attempt|try|retry)[^.\n]*open'
      changes: []
