"""What plugins offer, and what becomes of an offer that cannot be used."""
