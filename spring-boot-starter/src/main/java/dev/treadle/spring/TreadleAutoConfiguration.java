package dev.treadle.spring;

import dev.treadle.micrometer.TreadleMetrics;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.actuate.endpoint.web.PathMappedEndpoints;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.web.servlet.DispatcherServlet;
import org.springframework.web.servlet.handler.MappedInterceptor;

/** Gives each route a scheduling group, binds Treadle's meters, and offers its Actuator endpoints. */
@AutoConfiguration
@ConditionalOnBooleanProperty(name = "treadle.spring.enabled", matchIfMissing = true)
@EnableConfigurationProperties(TreadleProperties.class)
public final class TreadleAutoConfiguration {
    TreadleAutoConfiguration() {}

    @Bean
    @Lazy(false) // The application's own groups need their weights, whether or not anything needs this bean.
    Weights treadleWeights(ConfigurableEnvironment environment) {
        Weights weights = Weights.read(environment);
        weights.apply();
        return weights;
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
    @ConditionalOnClass(DispatcherServlet.class)
    static class Mvc {
        /** Every handler mapping finds such a bean, Actuator's too. Only some ask a {@code WebMvcConfigurer}. */
        @Bean
        MappedInterceptor treadleInterceptor(
                TreadleProperties properties, Weights weights, ObjectProvider<ManagementRoutes> management) {
            var routes = new RouteGroups(properties.probes(), weights, orNone(management));
            return new MappedInterceptor(null, new GroupInterceptor(routes, properties.shedding()));
        }

        @Bean
        UnknownRouteCheck treadleUnknownRouteCheck(
                TreadleProperties properties, Weights weights, ObjectProvider<ManagementRoutes> management) {
            return new UnknownRouteCheck(properties.probes(), weights, orNone(management));
        }

        private static ManagementRoutes orNone(ObjectProvider<ManagementRoutes> management) {
            return management.getIfAvailable(() -> _ -> ManagementRoutes.Kind.APPLICATION);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "io.micrometer.core.instrument.MeterRegistry")
    static class Meters {
        @Bean
        @ConditionalOnMissingBean
        TreadleMetrics treadleMetrics() {
            return new TreadleMetrics();
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(ConditionalOnAvailableEndpoint.class)
    static class Actuator {
        @Bean
        ManagementRoutes treadleManagementRoutes(ObjectProvider<PathMappedEndpoints> endpoints) {
            return new ActuatorRoutes(endpoints);
        }

        @Bean
        @ConditionalOnAvailableEndpoint
        DoctorEndpoint treadleDoctorEndpoint() {
            return new DoctorEndpoint();
        }

        @Bean
        @ConditionalOnAvailableEndpoint
        DumpEndpoint treadleDumpEndpoint() {
            return new DumpEndpoint();
        }
    }
}
