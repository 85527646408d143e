"""Pages made from results, and the Quarto build."""
