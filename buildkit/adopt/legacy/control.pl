# Reads debian/control with dpkg's own modules. The input lists pairs of an architecture and build
# profiles; the output has for each the paragraphs that apply and dpkg-architecture's variables.
use strict;
use warnings;
use Dpkg::Arch qw(debarch_is debarch_to_debtuple debarch_to_gnutriplet debarch_to_multiarch);
use Dpkg::BuildProfiles qw(parse_build_profiles evaluate_restriction_formula);
use Dpkg::Control::Info;
use Dpkg::Deps qw(deps_parse);
use JSON::PP;

my $RELATION = qr/^(build-|pre-)?(depends|recommends|provides|conflicts|breaks|replaces)/;
my $control = Dpkg::Control::Info->new('debian/control');
my $json = JSON::PP->new->latin1;

sub reduced {
    my ($paragraph, $arch, $profiles) = @_;
    my %fields = map { lc($_) => $paragraph->{$_} } keys %$paragraph;
    for my $name (grep { /$RELATION/ } keys %fields) {
        my $text = $fields{$name};
        $text =~ s/\(\s*([<>=]+)[^()]*\$\{[^}]*\}[^()]*\)/($1 0OWN)/g;
        $text = join ',', grep { /\S/ && !/\$\{/ } split /,/, $text;
        my $parsed = deps_parse($text, host_arch => $arch, build_profiles => $profiles,
            reduce_restrictions => 1, build_dep => $name =~ /^build-/ ? 1 : 0);
        die "debian/control: the field $name cannot be parsed\n" unless defined $parsed;
        $fields{$name} = $parsed->output;
    }
    return \%fields;
}

sub is_built {
    my ($package, $arch, $profiles) = @_;
    my @formula = parse_build_profiles($package->{'Build-Profiles'} // '');
    return 0 if @formula && !evaluate_restriction_formula(\@formula, $profiles);
    return grep { $_ eq 'all' || debarch_is($arch, $_) } split ' ', $package->{Architecture};
}

sub variables {
    my ($arch) = @_;
    my %values = (ARCH => $arch, MULTIARCH => debarch_to_multiarch($arch));
    @values{qw(ARCH_ABI ARCH_LIBC ARCH_OS ARCH_CPU)} = debarch_to_debtuple($arch);
    @values{qw(ARCH_BITS ARCH_ENDIAN)} = ($arch =~ /64/ ? '64' : '32', 'little');
    $values{GNU_TYPE} = debarch_to_gnutriplet($arch);
    @values{qw(GNU_CPU GNU_SYSTEM)} = split /-/, $values{GNU_TYPE}, 2;
    return {map { my $key = $_; map { ("DEB_${_}_$key" => $values{$key}) } qw(BUILD HOST TARGET) }
        keys %values};
}

die "debian/control names no package\n" unless $control->get_packages;
print $json->encode([map {
    my @scenario = @$_;
    +{
        source => reduced($control->get_source, @scenario),
        packages => [map { reduced($_, @scenario) }
            grep { is_built($_, @scenario) } $control->get_packages],
        variables => variables($scenario[0]),
    };
} @{$json->decode(scalar <STDIN>)}]);
