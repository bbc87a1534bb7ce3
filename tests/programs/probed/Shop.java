/** Computes in `total`, for the given number of rounds once it is warm. */
public class Shop {
    static long sink;

    static long total(int items) {
        long sum = 1;
        for (int i = 0; i < items; i++) {
            sum = sum * 31 + (sum >> 7) + i;
        }
        return sum;
    }

    static void checkOut(int rounds) {
        for (int i = 0; i < rounds; i++) {
            sink += total(100000);
        }
    }

    public static void main(String[] args) {
        checkOut(100);
        System.out.println("ready");
        checkOut(Integer.parseInt(args[0]));
    }
}
