"""Bits, vectors, random numbers, arithmetic, threads and interrupts."""
