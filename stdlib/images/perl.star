"""The official image. Of Perl it knows the one line by which kubernetes.io's first Job computes pi."""

load("_common.star", "interpreter")

def arccot(x, one):
    total, term, n = 0, one // x, 1
    while term:
        total += term // n if n % 4 == 1 else -(term // n)
        term //= x * x
        n += 2
    return total

def pi(digits):
    """Rounds Machin's formula to a number of digits."""
    guard = 10
    one = int("1" + "0" * (digits - 1 + guard))
    half = int("5" + "0" * (guard - 1))
    text = str(16 * arccot(5, one) - 4 * arccot(239, one) + half)[:digits]
    return (text[0] + "." + text[1:]).removesuffix(".")

def perl(process):
    digits = process.args[-1].removeprefix("print bpi(").removesuffix(")")
    if process.args[1:-1] == ["-Mbignum=bpi", "-wle"] and digits.isdigit() and 0 < int(digits) and int(digits) <= 20000:
        print(pi(int(digits)))
        return 0
    if process.args[1:] == ["-de0"] and not process.read().strip():  # the debugger, at the end of its input
        return 0
    return interpreter(process)

image("*/library/perl", user = 0, command = ["perl", "-de0"], programs = {"perl": perl})
