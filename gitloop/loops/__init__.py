"""What a policy defines: loops, their hooks and their cycles, compiled and checked. It knows of no item."""
