package dev.treadle.spring;

import dev.treadle.SchedulingGroup;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;
import org.springframework.core.env.CompositePropertySource;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.EnumerablePropertySource;
import org.springframework.core.env.PropertySource;
import org.springframework.core.env.SystemEnvironmentPropertySource;

/**
 * The properties under {@code treadle.spring.weights}. They are read as they were typed: Spring's binder would silently turn
 * the key {@code /items/{id}} into {@code itemsid}.
 */
final class Weights {
    private static final String PREFIX = "treadle.spring.weights";
    private static final String VARIABLE_PREFIX = "TREADLE_SPRING_WEIGHTS_";
    private static final int MOST = 10_000;
    private static final String RANGE = "A weight must be a whole number from 1 to " + MOST + ".";

    private record Setting(String property, int weight) {}

    private final Map<String, Setting> byGroup = new LinkedHashMap<>();

    private Weights() {}

    static Weights read(ConfigurableEnvironment environment) {
        var weights = new Weights();
        for (PropertySource<?> source : environment.getPropertySources()) weights.add(source, environment);
        return weights;
    }

    /** Sources come in their order of precedence, so the first value for a group wins. */
    private void add(PropertySource<?> source, ConfigurableEnvironment environment) {
        if (source instanceof CompositePropertySource composite) {
            for (PropertySource<?> part : composite.getPropertySources()) add(part, environment);
        } else if (source instanceof EnumerablePropertySource<?> listed) {
            for (String property : listed.getPropertyNames()) {
                String group = groupOf(property, source instanceof SystemEnvironmentPropertySource);
                if (group == null || byGroup.containsKey(group)) continue;
                String value = environment.resolvePlaceholders(String.valueOf(source.getProperty(property)));
                byGroup.put(group, new Setting(property, parse(property, value)));
            }
        }
    }

    /** Accepts {@code weights.KEY}, and Spring's own {@code weights[KEY]} and {@code weights.[KEY]}. */
    private static @Nullable String groupOf(String property, boolean isVariable) {
        if (isVariable && property.startsWith(VARIABLE_PREFIX))
            return property.substring(VARIABLE_PREFIX.length()).toLowerCase(Locale.ROOT);
        if (!property.startsWith(PREFIX + ".") && !property.startsWith(PREFIX + "[")) return null;
        String key = property.substring(PREFIX.length());
        if (key.startsWith(".")) key = key.substring(1);
        return key.startsWith("[") && key.endsWith("]") ? key.substring(1, key.length() - 1) : key;
    }

    private static int parse(String property, String value) {
        try {
            int weight = Integer.parseInt(value.strip());
            check(property, weight);
            return weight;
        } catch (NumberFormatException _) {
            boolean wasCut = property.lastIndexOf('{') > property.lastIndexOf('}');
            String hint = wasCut ? " In a .properties file, write a colon in a key as \\:" : "";
            throw new InvalidConfigurationPropertyValueException(property, value, RANGE + hint);
        }
    }

    static void check(String property, int weight) {
        if (weight < 1 || weight > MOST) throw new InvalidConfigurationPropertyValueException(property, weight, RANGE);
    }

    /** Creates the groups, and gives them their weights. */
    void apply() {
        byGroup.forEach((group, setting) -> {
            try {
                SchedulingGroup.named(group).setWeight(setting.weight);
            } catch (IllegalArgumentException | IllegalStateException e) {
                throw new InvalidConfigurationPropertyValueException(setting.property, setting.weight, e.getMessage());
            }
        });
    }

    Set<String> groups() {
        return byGroup.keySet();
    }
}
