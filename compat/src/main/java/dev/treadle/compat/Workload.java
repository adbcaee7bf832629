package dev.treadle.compat;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.re2j.Matcher;
import com.google.re2j.Pattern;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Computations of a few milliseconds, for the cost of weaving. Each returns a checksum. */
enum Workload {
    MATRIX {
        @Override
        Callable<Integer> prepare(Random random) {
            double[][] left = matrix(random);
            double[][] right = matrix(random);
            return () -> Arrays.hashCode(multiply(left, right)[SIDE / 2]);
        }
    },
    QUICKSORT {
        @Override
        Callable<Integer> prepare(Random random) {
            int[] numbers = random.ints(100_000).toArray();
            return () -> {
                int[] copy = numbers.clone();
                quicksort(copy, 0, copy.length - 1);
                return Arrays.hashCode(copy);
            };
        }
    },
    FIBONACCI {
        @Override
        Callable<Integer> prepare(Random random) {
            return () -> fibonacci(31);
        }
    },
    TREES {
        @Override
        Callable<Integer> prepare(Random random) {
            return () -> size(grow(18));
        }
    },
    JACKSON {
        @Override
        Callable<Integer> prepare(Random random) {
            var mapper = new ObjectMapper();
            Order[] orders = IntStream.range(0, 3000)
                    .mapToObj(id -> new Order(id, word(random), random.nextDouble(), List.of(word(random), "sale")))
                    .toArray(Order[]::new);
            return () -> Arrays.hashCode(mapper.readValue(mapper.writeValueAsBytes(orders), Order[].class));
        }
    },
    RE2J {
        @Override
        Callable<Integer> prepare(Random random) {
            Pattern address = Pattern.compile("[a-z0-9]+@[a-z0-9]+\\.(com|org)");
            String text = IntStream.range(0, 5000)
                    .mapToObj(i -> i % 10 == 0 ? word(random) + "@" + word(random) + ".org" : word(random))
                    .collect(Collectors.joining(" "));
            return () -> {
                int sum = 0;
                for (Matcher matcher = address.matcher(text); matcher.find(); ) sum += matcher.start();
                return sum;
            };
        }
    };

    private static final int SIDE = 256;

    record Order(long id, String customer, double total, List<String> tags) {}

    private sealed interface Tree {}

    private record Leaf() implements Tree {}

    private record Fork(Tree left, Tree right) implements Tree {}

    abstract Callable<Integer> prepare(Random random);

    static Callable<Integer> prepare(String name) {
        return valueOf(name).prepare(new Random(1));
    }

    private static double[][] matrix(Random random) {
        return IntStream.range(0, SIDE)
                .mapToObj(_ -> random.doubles(SIDE).toArray())
                .toArray(double[][]::new);
    }

    private static double[][] multiply(double[][] left, double[][] right) {
        int side = left.length;
        double[][] product = new double[side][side];
        for (int i = 0; i < side; i++) {
            for (int k = 0; k < side; k++) {
                for (int j = 0; j < side; j++) product[i][j] += left[i][k] * right[k][j];
            }
        }
        return product;
    }

    private static void quicksort(int[] numbers, int first, int last) {
        if (first >= last) return;
        int pivot = numbers[(first + last) >>> 1];
        int low = first;
        int high = last;
        while (low <= high) {
            while (numbers[low] < pivot) low++;
            while (numbers[high] > pivot) high--;
            if (low <= high) {
                int swapped = numbers[low];
                numbers[low++] = numbers[high];
                numbers[high--] = swapped;
            }
        }
        quicksort(numbers, first, high);
        quicksort(numbers, low, last);
    }

    private static int fibonacci(int n) {
        return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
    }

    private static Tree grow(int depth) {
        return depth == 0 ? new Leaf() : new Fork(grow(depth - 1), grow(depth - 1));
    }

    private static int size(Tree tree) {
        return tree instanceof Fork(Tree left, Tree right) ? 1 + size(left) + size(right) : 1;
    }

    private static String word(Random random) {
        return Long.toString(random.nextLong(1L << 40), Character.MAX_RADIX);
    }
}
