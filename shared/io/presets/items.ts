import type { Preset } from '../mapping/columns.ts';
import type { ItemField } from '../mapping/item-fields.ts';

/** The layout of one platform's export of products. */
export interface ItemPreset extends Preset<ItemField> {
  /** Keys of further columns of categories. */
  categoryKeys?: RegExp;
  categorySeparator?: RegExp;
  /** Between the levels of a category path. @default ' > ' */
  pathSeparator?: RegExp;
  /** Each path starts with the store's root category. */
  hasRootCategory?: boolean;
  /** Keys of the columns that become attributes. @default all unmapped columns */
  attributeKeys?: RegExp;
  /** Attribute names are the column keys, and not the headings. */
  usesKeysAsNames?: boolean;
  /** Keys of a column that names an attribute, and of the equally numbered column that holds its value. */
  optionKeys?: [name: RegExp, value: RegExp];
  /** Values of a flag column that mean no, besides the usual ones. */
  falseValues?: Partial<Record<ItemField, string[]>>;
  /** Joined to the handle, gives the product's URL. */
  urlPrefix?: string;
  /** Splits an id cell that lists all of a product's variants. */
  idSeparator?: RegExp;
}

/** WooCommerce translates its headings. These are English, German, French, Spanish, Italian, Dutch and Portuguese. */
const WOOCOMMERCE_VISIBILITY =
  'visibilityincatalog visibilityincatalogue sichtbarkeitimkatalog katalogsichtbarkeit visibilitedanslecatalogue ' +
  'visibilidadenelcatalogo visibilitanelcatalogo zichtbaarheidincatalogus visibilidadenocatalogo';

/** The first preset whose signature matches applies. */
export const ITEM_PRESETS: ItemPreset[] = [
  {
    name: 'Square item library',
    signature: [/^token$/, /^variationname$/],
    names: {
      id: 'sku',
      handle: 'itemname',
      title: '',
      hidden: 'archived',
      available: '',
      published: 'sellable',
      // "Unavailable" online only means that the item is sold in person.
      visible: '',
      price: 'price',
      salePrice: 'onlinesaleprice',
    },
    categorySeparator: /,/,
    attributeKeys: /^$/,
    optionKeys: [/^optionname\d$/, /^optionvalue\d$/],
  },
  {
    name: 'Shopify products',
    signature: [/^(url)?handle$/, /^(title|published)$|^variant|^option1/],
    escapesIds: true,
    names: {
      id: 'variantsku sku',
      handle: 'handle urlhandle',
      title: 'title',
      categories: 'productcategory standardizedproducttype standardproducttype',
      parent: '',
      available: '',
      published: 'published publishedononlinestore',
      stock: 'variantinventoryqty inventoryquantity',
      tracked: 'variantinventorytracker inventorytracker',
      backorder: 'variantinventorypolicy continuesellingwhenoutofstock',
      price: 'variantprice price',
      image: 'imagesrc productimageurl imagesource',
    },
    categoryKeys: /^(customproduct)?type$/,
    pathSeparator: />/,
    attributeKeys: /^(vendor|tags)$/,
    usesKeysAsNames: true,
    optionKeys: [/^option\dname$/, /^option\dvalue$/],
    urlPrefix: '/products/',
  },
  {
    name: 'WooCommerce products',
    signature: [new RegExp(`^(${WOOCOMMERCE_VISIBILITY.replaceAll(' ', '|')}|backordersallowed|attribute1values)$`)],
    names: {
      id: 'sku artikelnummer ugs cod ref',
      idFallback: 'id',
      title: 'name nom nombre nome naam',
      categories: 'categories kategorien categorias categorie categorieen',
      parent: 'parent ubergeordnetesprodukt superior genitore hoofd ascendente',
      available: 'instock vorratig enstock eninventario hayexistencias inmagazzino opvoorraad emestoque emstock',
      published: 'published veroffentlicht publie publicado pubblicato gepubliceerd',
      visible: WOOCOMMERCE_VISIBILITY,
      stock: 'stock bestand lager inventario magazzino voorraad estoque',
      backorder: 'backordersallowed',
      price: 'regularprice regularerpreis tarifregulier precionormal prezzodilistino reguliereprijs preco',
      salePrice: 'saleprice angebotspreis tarifpromo preciorebajado prezzoinofferta actieprijs precopromocional',
      image: 'images bilder imagenes immagini afbeeldingen imagens',
    },
    categorySeparator: /(?<!\\),/,
    pathSeparator: />/,
    attributeKeys: /^(regularprice|saleprice|tags|brands)$/,
    optionKeys: [
      /^(attribute?\d+(name|naam)|(nom|nombre|nome)(del|do|dell)?att?ribut[oi]?\d+)$/,
      /^(attribute?\d+(values|werte|waarden)|valeur|valor)/,
    ],
    // 2 is "pending review".
    falseValues: { published: ['2'] },
  },
  {
    name: 'Magento products',
    signature: [/^(attributesetcode|productonline|storeviewcode)$/],
    names: {
      id: 'sku',
      published: 'productonline',
      price: 'price',
      salePrice: 'specialprice',
      tracked: 'managestock',
      image: 'baseimage',
      variants: 'configurablevariations',
      storeView: 'storeviewcode',
    },
    categorySeparator: /(?<!\\),(?! )/,
    pathSeparator: /(?<!\\)\//,
    hasRootCategory: true,
    attributeKeys: /^(color|size|manufacturer|brand|additionalattributes)$/,
    falseValues: { published: ['2'], status: ['2'], visible: ['1'] },
  },
  {
    name: 'BigCommerce products',
    signature: [/^(productcodesku|inventorytracking)$/, /^item(type)?$/],
    names: {
      id: 'productcodesku sku',
      idFallback: 'productid id',
      title: 'productname name',
      // "Product Availability" is free text.
      available: '',
      published: 'allowpurchases',
      visible: 'productvisible isvisible',
      stock: 'currentstocklevel currentstock stocklevel',
      tracked: 'trackinventory inventorytracking',
      price: 'price',
      salePrice: 'saleprice',
      image: 'productimageurl1 productimagefile1 variantimageurl',
      rowType: 'itemtype item',
    },
    categorySeparator: /;/,
    pathSeparator: /(?<!\\)\//,
    attributeKeys: /^brand(name|id)$/,
  },
  {
    name: 'Etsy listings',
    signature: [/^currencycode$/, /^(image1|variation1type)$/],
    names: { id: 'sku', handle: 'listingid title', title: 'title', price: 'price', image: 'image1' },
    attributeKeys: /^(tags|materials)$/,
    usesKeysAsNames: true,
    idSeparator: /,/,
  },
  {
    name: 'Google Merchant feed',
    signature: [/^id$/, /^availability$/, /^(imagelink|googleproductcategory|itemgroupid|gtin)$/],
    names: { id: 'id', categories: 'producttype categories category' },
    categoryKeys: /^googleproductcategory$/,
    pathSeparator: />/,
  },
];
