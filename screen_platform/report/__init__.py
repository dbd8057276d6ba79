"""What the client gets: one offline HTML report and one Excel workbook."""
