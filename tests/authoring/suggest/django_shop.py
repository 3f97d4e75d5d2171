"""A shop in Django REST framework, with drf-spectacular's spec. Run it with a port, in an empty folder."""

import sys
import uuid

import django
from django.conf import settings

WAIT_FOR_LOCKS = {"timeout": 20, "transaction_mode": "IMMEDIATE"}

settings.configure(
    SECRET_KEY="example",
    ALLOWED_HOSTS=["127.0.0.1"],
    ROOT_URLCONF=__name__,
    TIME_ZONE="Europe/Paris",
    MIDDLEWARE=["django.middleware.common.CommonMiddleware"],
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "shop.db", "OPTIONS": WAIT_FOR_LOCKS}},
    INSTALLED_APPS=["rest_framework", "drf_spectacular", __name__],
    REST_FRAMEWORK={
        "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
        "DEFAULT_PAGINATION_CLASS": "rest_framework.pagination.PageNumberPagination",
        "DEFAULT_AUTHENTICATION_CLASSES": [],
        "UNAUTHENTICATED_USER": None,
        "PAGE_SIZE": 2,
    },
)
django.setup()

from django.core.management import call_command  # noqa: E402
from django.db import connection, models  # noqa: E402
from django.urls import path  # noqa: E402
from django.utils.text import slugify  # noqa: E402
from drf_spectacular.views import SpectacularAPIView  # noqa: E402
from rest_framework import decorators, response, routers, serializers, viewsets  # noqa: E402


class Tag(models.Model):
    name = models.CharField(max_length=50, unique=True)


class Customer(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    name = models.CharField(max_length=50)
    email = models.EmailField(blank=True)
    password = models.CharField(max_length=50, blank=True)
    born = models.DateField(null=True)
    preferences = models.JSONField(default=dict)
    is_active = models.BooleanField(default=True)


class Product(models.Model):
    slug = models.SlugField(unique=True, editable=False)
    title = models.CharField(max_length=50)
    notes = models.TextField(blank=True)
    price = models.DecimalField(max_digits=8, decimal_places=2, default=0)
    warranty = models.DurationField(null=True)
    in_stock = models.BooleanField(default=True)
    tags = models.ManyToManyField(Tag, blank=True)

    def save(self, **options):
        self.slug = self.slug or slugify(self.title)
        super().save(**options)


class Order(models.Model):
    customer = models.ForeignKey(Customer, models.CASCADE, null=True)
    status = models.CharField(choices={s: s for s in ("open", "shipped", "cancelled")}, default="open")
    due = models.DateTimeField(null=True)
    window = models.TimeField(null=True)
    updated = models.DateTimeField(auto_now=True)


class Line(models.Model):
    order = models.ForeignKey(Order, models.CASCADE, related_name="lines")
    item = models.CharField(max_length=50)
    quantity = models.IntegerField(default=1)


class TagSerializer(serializers.HyperlinkedModelSerializer):
    class Meta:
        model, fields = Tag, ("url", "name")


class CustomerSerializer(serializers.ModelSerializer):
    class Meta:
        model, fields, extra_kwargs = Customer, "__all__", {"password": {"write_only": True}}

    def validate_email(self, value):
        return value.lower()


class ProductSerializer(serializers.ModelSerializer):
    class Meta:
        model, fields = Product, "__all__"


class LineSerializer(serializers.ModelSerializer):
    class Meta:
        model, exclude = Line, ("order",)


class OrderSerializer(serializers.ModelSerializer):
    customer = CustomerSerializer(read_only=True)
    customer_id = serializers.PrimaryKeyRelatedField(
        source="customer", queryset=Customer.objects, write_only=True, required=False
    )
    lines = LineSerializer(many=True, required=False)

    class Meta:
        model, fields = Order, "__all__"

    def save(self):
        lines = self.validated_data.pop("lines", None)
        order = super().save()
        if lines is not None:
            order.lines.all().delete()
            Line.objects.bulk_create(Line(order=order, **line) for line in lines)


class Tags(viewsets.ModelViewSet):
    queryset, serializer_class = Tag.objects.order_by("id"), TagSerializer


class Customers(viewsets.ModelViewSet):
    queryset, serializer_class = Customer.objects.order_by("id"), CustomerSerializer

    def perform_destroy(self, customer):
        customer.is_active = False
        customer.save()


class Products(viewsets.ModelViewSet):
    queryset, serializer_class, lookup_field = Product.objects.order_by("id"), ProductSerializer, "slug"


class Orders(viewsets.ModelViewSet):
    queryset, serializer_class = Order.objects.order_by("id"), OrderSerializer

    @decorators.action(detail=True, methods=["post"])
    def ship(self, request, pk):
        return self.move(pk, "shipped")

    @decorators.action(detail=True, methods=["post"])
    def cancel(self, request, pk):
        return self.move(pk, "cancelled")

    def move(self, pk, status):
        Order.objects.filter(pk=pk).update(status=status)
        return response.Response({"status": status})


router = routers.SimpleRouter()
for view in (Tags, Customers, Products, Orders):
    router.register(f"api/{view.__name__.lower()}", view)
urlpatterns = [*router.urls, path("schema/", SpectacularAPIView.as_view())]

with connection.schema_editor() as editor:
    for model in (Tag, Customer, Product, Order, Line):
        editor.create_model(model)
call_command("runserver", f"127.0.0.1:{sys.argv[1]}", use_reloader=False, skip_checks=True)
