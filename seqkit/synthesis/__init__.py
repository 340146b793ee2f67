"""Speech synthesis: the vocoder, the text front end (`text`), and the voices that join them."""
