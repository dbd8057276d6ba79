"""Files to text tables: delimited text and Excel, long tables and plate grids."""
