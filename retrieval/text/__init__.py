"""A text's words and the concepts that it names, and the reasons that quote them."""
