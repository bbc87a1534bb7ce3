#!/usr/bin/python3
"""Hangs: it waits for a child whose output nobody reads."""

import subprocess


def list_files(folder):
    find = subprocess.Popen(["find", folder], stdout=subprocess.PIPE)
    find.wait()
    return find.stdout.readlines()


list_files("/usr/include")
