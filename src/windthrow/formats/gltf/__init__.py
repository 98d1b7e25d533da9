"""A thin glTF 2.0 layer, which passes materials and images through untouched."""
