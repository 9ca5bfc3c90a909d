"""Who acts and who is meant: actors, accounts, and the pseudonyms that stand for names."""
