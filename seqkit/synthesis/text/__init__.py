"""The text front end: from prose to words (`reader`), and from words or HTS labels to the contexts of phones."""
