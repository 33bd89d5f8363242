"""Everything that linewhy knows, free of any protocol or framework."""
