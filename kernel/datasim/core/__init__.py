"""How blocks and measures are declared, and the numerics that several layers share."""
