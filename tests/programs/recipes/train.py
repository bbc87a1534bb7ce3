"""A training loop whose loader, a process of its own, cannot keep up with it."""

import multiprocessing

BATCHES = 10


def decode_image(size):
    pixels = 0
    for byte in range(size):
        pixels ^= byte * 31
    return pixels


def load_batches(queue):
    for _ in range(BATCHES):
        queue.put(decode_image(2_500_000))


def train_step(batch):
    return sum(range(400_000), batch)


def evaluate():
    return sum(range(3_000_000))


def train(queue):
    for _ in range(BATCHES):
        train_step(queue.get())
    evaluate()


if __name__ == "__main__":
    batches = multiprocessing.Queue(2)
    multiprocessing.Process(target=load_batches, args=(batches,)).start()
    train(batches)
