"""Retrieved facts as the commands and the inspector show them: graphs, figures, pages and differences."""
