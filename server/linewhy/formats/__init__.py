"""Readers and writers of the file formats that linewhy imports and exports."""
