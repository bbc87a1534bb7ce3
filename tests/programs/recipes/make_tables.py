"""Prints a table of primes as C, and finds them in the slowest way."""

primes = [n for n in range(2, 20000) if all(n % d for d in range(2, n))]
print(f"const int primes[] = {{ {', '.join(map(str, primes))} }};")
