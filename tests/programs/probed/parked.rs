// Parks two threads below inlined functions and methods.
use std::hint::black_box;

struct Cart;

impl Cart {
    #[inline(always)]
    fn wait(&self) {
        std::thread::sleep(std::time::Duration::from_secs(1000));
        black_box(1);
    }

    #[inline(never)]
    fn pay(&self) {
        self.wait();
        black_box(2);
    }
}

#[inline(always)]
fn visit() {
    Cart.pay();
    black_box(3);
}

fn main() {
    let worker = std::thread::spawn(visit);
    println!("ready");
    visit();
    worker.join().unwrap();
}
