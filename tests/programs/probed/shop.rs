mod cart {
    #[inline(never)]
    pub fn total(count: u64) -> u64 {
        std::process::id() as u64 * count
    }
}

fn main() {
    for count in 0..9 {
        println!("{}", cart::total(count));
    }
}
