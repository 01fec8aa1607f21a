"""Users' images and tables of pairs: finding and reading them."""
