"""Seeded random indices, writes and reads, and a runner that checks one engine against another."""
