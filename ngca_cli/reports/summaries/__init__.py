"""What each command says: first the verdict, in a sentence, and then the evidence."""
