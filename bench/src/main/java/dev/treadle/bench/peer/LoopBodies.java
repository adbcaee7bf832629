package dev.treadle.bench.peer;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.nio.charset.StandardCharsets.UTF_8;

import at.favre.lib.crypto.bcrypt.BCrypt;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.stream.IntStream;
import tools.jackson.databind.json.JsonMapper;

/** The code of each {@link Loop}, written as an application would. Each method makes one thread's data. */
final class LoopBodies {
    private static final int SIZE = 4096;

    interface Pass {
        /** Goes over the data once. The result depends on the pass's number, so that no pass can be left out. */
        long run(int number);
    }

    private LoopBodies() {}

    static Pass forEach() {
        List<Integer> values = numbers();
        return number -> {
            long sum = 0;
            for (int value : values) sum += value ^ number;
            return sum;
        };
    }

    static Pass accessors() {
        var sums = new Samples();
        var terms = new Samples();
        for (int i = 0; i < SIZE; i++) terms.set(i, i % 7);
        return number -> {
            for (int i = 0; i < SIZE; i++) sums.set(i, sums.get(i) + 2f * terms.get(i));
            return (long) sums.get(number % SIZE);
        };
    }

    static Pass buffer() {
        ByteBuffer buffer = ByteBuffer.allocate(SIZE);
        return number -> {
            buffer.clear();
            for (int value = number; buffer.hasRemaining(); value++) buffer.putInt(value);
            long sum = 0;
            for (buffer.flip(); buffer.hasRemaining(); ) sum += buffer.getInt();
            return sum;
        };
    }

    static Pass segment() {
        MemorySegment segment = Arena.ofAuto().allocate(JAVA_INT, SIZE);
        return number -> {
            for (int i = 0; i < SIZE; i++) segment.setAtIndex(JAVA_INT, i, i + number);
            long sum = 0;
            for (int i = 0; i < SIZE; i++) sum += segment.getAtIndex(JAVA_INT, i);
            return sum;
        };
    }

    static Pass series() {
        return number -> {
            double sum = 0;
            double sign = 1;
            for (int i = 0; i < SIZE; i++) {
                sum += sign / (2 * (i + number) + 1);
                sign = -sign;
            }
            return Double.doubleToLongBits(sum);
        };
    }

    static Pass matrix() {
        int order = 64;
        double[][] factor = new double[order][order];
        double[][] product = new double[order][order];
        return number -> {
            Arrays.setAll(factor[number % order], column -> column + number);
            for (int row = 0; row < order; row++) {
                for (int column = 0; column < order; column++) {
                    double sum = 0;
                    for (int k = 0; k < order; k++) sum += factor[row][k] * factor[k][column];
                    product[row][column] = sum;
                }
            }
            return (long) product[number % order][0];
        };
    }

    static Pass strings() {
        String text = "if (a < b) print(\"less\"); else print(a & b); ".repeat(SIZE / 45);
        return number -> {
            var escaped = new StringBuilder().append(number);
            for (int i = 0; i < text.length(); i++) {
                char next = text.charAt(i);
                switch (next) {
                    case '<' -> escaped.append("&lt;");
                    case '&' -> escaped.append("&amp;");
                    default -> escaped.append(next);
                }
            }
            return escaped.toString().hashCode();
        };
    }

    static Pass map() {
        List<String> words =
                IntStream.range(0, SIZE).mapToObj(i -> "word" + i * i % 509).toList();
        return number -> {
            var counts = new HashMap<String, Integer>();
            for (String word : words) counts.merge(word, 1, Integer::sum);
            return counts.getOrDefault(words.get(number % SIZE), 0);
        };
    }

    static Pass recursion() {
        return number -> fibonacci(20, number);
    }

    static Pass streams() {
        List<Integer> values = numbers();
        return number -> values.stream()
                .filter(value -> value % 3 != 0)
                .mapToLong(value -> (long) value * number)
                .sum();
    }

    static Pass bcrypt() {
        byte[] salt = new byte[BCrypt.SALT_LENGTH];
        return number -> Arrays.hashCode(BCrypt.withDefaults().hash(6, salt, ("password" + number).getBytes(UTF_8)));
    }

    static Pass jackson() {
        List<Item> items = IntStream.range(0, 100)
                .mapToObj(i -> new Item("item " + i, i, 100L * i))
                .toList();
        return number -> {
            byte[] json = Order.MAPPER.writeValueAsBytes(new Order(number, items));
            Order read = Order.MAPPER.readValue(json, Order.class);
            return read.id() + read.items().getLast().cents() + json.length;
        };
    }

    private static List<Integer> numbers() {
        return new ArrayList<>(IntStream.range(0, SIZE).boxed().toList());
    }

    private static long fibonacci(int index, int first) {
        return index < 2 ? first : fibonacci(index - 1, first) + fibonacci(index - 2, first);
    }

    record Item(String name, int count, long cents) {}

    record Order(int id, List<Item> items) {
        static final JsonMapper MAPPER = new JsonMapper();
    }

    private static final class Samples {
        private final float[] values = new float[SIZE];

        float get(int index) {
            return values[index];
        }

        void set(int index, float value) {
            values[index] = value;
        }
    }
}
