"""Mix and Match: sampling from a product of experts (Mireshghallah, Goyal and Berg-Kirkpatrick 2022)."""
